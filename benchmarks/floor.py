"""The least that a program on conclave's libraries can do. Speed is measured against it."""

import anyio
import typer
from pydantic import BaseModel
from rich.console import Console


class Answer(BaseModel):
    text: str


def main(text: str = "hello") -> None:
    answer = Answer(text=text)
    anyio.run(anyio.sleep, 0)
    Console().print(answer.text)


typer.run(main)
