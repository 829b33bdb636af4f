"""Everything that knows QIIME 2: types, formats, transformers and actions."""
