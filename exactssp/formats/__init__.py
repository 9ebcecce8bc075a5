"""One module for each format, to and from `Model`. docs/formats.md describes them."""
