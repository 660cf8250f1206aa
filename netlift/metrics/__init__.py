"""Tasks, segments and the metrics measured on them."""
