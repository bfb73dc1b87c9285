"""`python -m xcslab`."""

from xcslab.cli.app import main

main()
