def sweep_page(s):
    pass
