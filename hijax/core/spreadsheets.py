"""Keep a user's text from running as a formula when a CSV file is opened."""


def as_plain_text(cell: str) -> str:
    """`cell`, after an apostrophe if a spreadsheet would read it as a formula."""
    return f"'{cell}" if len(cell) > 1 and cell.startswith(tuple("=+-@\t\r")) else cell
