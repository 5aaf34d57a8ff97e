"""Installs the programs if they are missing, and prints their folder."""

import sys

from clipferry_ops.programs import ProgramsUnavailable, ensure_programs

try:
    print(ensure_programs())
except ProgramsUnavailable as error:
    sys.exit(str(error))
