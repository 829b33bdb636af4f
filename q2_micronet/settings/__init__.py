"""Every setting, with its default and its allowed values. Imports no numerical code."""
