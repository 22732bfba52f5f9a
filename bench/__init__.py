"""Benchmarks against peers. To add one, write a module like `spheres` and list it in __main__."""
