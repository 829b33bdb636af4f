# QIIME 2 2025.10 with this checkout. See docs/installing.md.
channels:
  - https://packages.qiime2.org/qiime2/2025.10/amplicon/released
  - conda-forge
  - bioconda
dependencies:
  - qiime2-amplicon
  - pip
  - pip:
      - .. # conda runs pip in this file's folder
