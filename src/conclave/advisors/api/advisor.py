"""An advisor that is a server: finds its address and key, and posts what its wire asks for."""

import os
import re
from dataclasses import dataclass, replace
from importlib import import_module

from conclave.advisors import keys
from conclave.advisors.adapter import Refusal
from conclave.advisors.advisor import Advisor, Reply, Request, family_of
from conclave.advisors.api.outcome import hidden, unless_cut
from conclave.advisors.api.services import SERVICES, Service
from conclave.advisors.api.wire import Job, Wire
from conclave.advisors.workspace import Workspace
from conclave.model.errors import UserError
from conclave.model.health import Health
from conclave.model.terms import Protection, Status
from conclave.model.tool import Tool

# No password and no query, since the address is shown and saved.
BASE_URL = re.compile(r"https?://([\w.-]+|\[[\da-f:.]+\])(:(?P<port>\d{1,5}))?(/[^\s?#]*)?", re.I)
LOOPBACK = re.compile(r"https?://(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])([:/]|$)", re.I)
LOCAL_TIMEOUT = 1800
VARIABLE = re.compile(r"[A-Z_][A-Z\d_]*")


@dataclass(frozen=True, kw_only=True)
class ApiAdvisor(Advisor):
    """With no `model`, it asks for its provider's fallback, or else lets the server choose."""

    protection: Protection = Protection.NO_TOOLS

    @classmethod
    def of(cls, name: str, provider: str, tool: Tool) -> "ApiAdvisor":
        service = SERVICES[provider]
        model = tool.model or setting(tool, service.model_variable)
        url = tool.base_url or setting(tool, service.url_variable) or ""
        local = not service.needs_key and LOOPBACK.match(url.strip())
        return cls(
            name=name,
            provider=provider,
            tool=tool,
            model=model or service.model,
            chosen_model=bool(service.model and not model),
            usual_family=service.family,
            usual_timeout=LOCAL_TIMEOUT if local else None,
        )

    @property
    def service(self) -> Service:
        return SERVICES[self.provider]

    @property
    def wire(self) -> Wire:
        wire: Wire = import_module(f"conclave.advisors.api.{self.service.wire}").WIRE
        return wire

    @property
    def own_url(self) -> str | None:
        return self.tool.base_url or setting(self.tool, self.service.url_variable)

    @property
    def base_url(self) -> str:
        url = self.own_url or self.service.base_url
        match = BASE_URL.fullmatch((url or "").strip())
        if not match or int(match["port"] or 0) >= 2**16:
            problem = "is not an http(s) address without password or query" if url else "is not set"
            fix = f"conclave config set {self.name}.base_url http://localhost:1234/v1"
            raise Refusal(f"its base_url {problem}. For example, run: {fix}")
        return match[0].rstrip("/")

    @property
    def key_advice(self) -> str:
        if named := self.tool.api_key_env:  # where people paste the key itself by mistake
            shown = named if VARIABLE.fullmatch(named) else "the variable that api_key_env names"
            return f"Set {shown}."
        return f"Set {self.service.key_variables[0]}, or run: conclave keys set {self.provider}"

    @property
    def at_hand(self) -> bool:
        service, tool = self.service, self.tool
        if not service.needs_key:
            return bool(
                tool.base_url or (service.base_url and self.model and not self.chosen_model)
            )
        variables = [tool.api_key_env] if tool.api_key_env else service.key_variables
        return self.has_saved_key or any(setting(tool, name) for name in variables)

    @property
    def has_saved_key(self) -> bool:
        return self.provider in keys.saved() and not self.tool.api_key_env

    def stand_ins(self) -> list[Advisor]:
        """A router has a model of each family."""
        others: list[Advisor] = [
            replace(self, name=f"{self.name}-{family_of(model)}", model=model, chosen_model=True)
            for model in self.service.alone
        ]
        return others if others and self.chosen_model else [self, *others]

    def key(self) -> str | None:
        """`api_key_env` is final: the provider's usual key may not be meant for this server."""
        named, usual = self.tool.api_key_env, self.service.key_variables
        own = next(filter(None, map(self.tool.env.get, usual)), "").strip()
        try:
            key = setting(self.tool, named) if named else own or keys.find(self.provider, usual)
        except UserError as error:
            raise Refusal(str(error), Status.AUTH) from None
        if not key and (named or self.service.needs_key):
            raise Refusal(f"it has no API key. {self.key_advice}", Status.AUTH)
        if key and not keys.SHAPE.fullmatch(key):
            problem = "its API key has a space, a line break or a character that is not ASCII."
            raise Refusal(f"{problem} {self.key_advice}", Status.AUTH)
        return key

    def job(self, request: Request, key: str | None) -> Job:
        return Job(
            base_url=self.base_url,
            key=key,
            model=self.model or self.service.fallback_model,
            prompt=request.prompt,
            schema=request.schema,
            effort=self.tool.effort,
        )

    async def ask(self, request: Request, workspace: Workspace) -> Reply:
        try:
            job = self.job(request, self.key())
            reply = await self.call(job, request)
        except Refusal as refusal:
            return Reply(refusal.status, error=str(refusal))
        if self.service.may_cut:
            reply = unless_cut(reply, request.prompt)
        if reply.status is Status.AUTH:
            reply = replace(reply, error=f"access was refused ({reply.error}). {self.key_advice}")
        return replace(
            reply,
            text=hidden(reply.text, job.key),
            error=reply.error and hidden(reply.error, job.key),
            model=hidden(reply.model, job.key) if reply.model else job.model,
        )

    async def call(self, job: Job, request: Request) -> Reply:
        from conclave.advisors.api import http

        post, plain = self.wire.post(job), self.wire.post(replace(job, schema=None, plain=True))
        outcome = await http.send(post, self.wire, job.key, request.on_text)
        if not outcome.rejected or plain == post:
            return outcome.reply
        reply = (await http.send(plain, self.wire, job.key, request.on_text)).reply
        note = f"{self.name}: the server rejected the answer's schema, so it was asked without."
        return replace(reply, notes=(note,)) if job.schema and reply.status is Status.OK else reply

    def describe(self, request: Request) -> str:
        try:
            job = self.job(request, key=None)
        except Refusal as refusal:
            return f"nothing: {refusal}"
        model = f"  # model: {job.model}" if job.model else ""
        return f"POST {self.wire.post(job).url}{model}"

    async def health(self, workspace: Workspace) -> Health:
        try:
            self.job(Request(""), self.key())
        except Refusal as refusal:
            return Health(status=refusal.status, problem=str(refusal))
        return Health()


def setting(tool: Tool, variable: str | None) -> str | None:
    """A variable's value, from the entry's `env` or else from ours."""
    return (tool.env.get(variable or "") or os.environ.get(variable or "", "")).strip() or None
