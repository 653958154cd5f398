import sys

from xlaic.cli import start

if __name__ == "__main__":
    sys.exit(start())
