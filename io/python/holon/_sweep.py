class Sweep:
    pass
