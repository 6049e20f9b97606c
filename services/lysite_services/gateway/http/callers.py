"""Hands a route the caller that the middleware identified."""

from typing import Annotated

from fastapi import Depends, Request

from lysite_services.gateway.access import Caller

CALLER = "lysite.caller"


async def _caller(request: Request) -> Caller:
    caller: Caller = request.scope[CALLER]
    return caller


CallerOf = Annotated[Caller, Depends(_caller)]
