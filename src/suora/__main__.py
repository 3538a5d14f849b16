"""`python -m suora`."""

from suora.cli import main

if __name__ == "__main__":
    main()
