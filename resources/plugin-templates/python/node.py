import rowflow


@rowflow.node("emailDomain")
def domain_of(address: str | None) -> str | None:
    """Called for each row. An exception sends the row to the error port."""
    if address is None:
        return None
    _, at, domain = address.rpartition("@")
    if not at:
        raise ValueError(f'"{address}" has no @')
    return domain


if __name__ == "__main__":
    rowflow.serve()
