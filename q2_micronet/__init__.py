"""Microbial association networks from count tables.

Every `qiime` command imports this package, so it imports nothing itself. The plain Python
library starts at `q2_micronet.inference.infer`.
"""

__version__ = "0.1.0"
