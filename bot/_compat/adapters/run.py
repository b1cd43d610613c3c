def attempts(count: int) -> str:
    return "1 attempt" if count == 1 else f"{count} attempts"
