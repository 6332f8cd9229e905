import pytest


@pytest.fixture
def shown(monkeypatch):
    """Collect what would be displayed, as (data, metadata) pairs."""
    outputs = []
    monkeypatch.setattr(
        "acl_mini.course.output.display",
        lambda data, metadata, raw: outputs.append((data, metadata["acl_mini"])),
    )
    return outputs
