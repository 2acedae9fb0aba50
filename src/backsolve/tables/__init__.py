"""Text and workbooks as people save them."""
