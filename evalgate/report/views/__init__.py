"""A module for each kind of result, named after it. `report/output.py` says what one holds."""
