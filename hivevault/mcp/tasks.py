"""`run_subagent` as an MCP Task. A task is its job, so the server remembers nothing."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast

from anyio.abc import TaskGroup
from mcp import MCPError, ServerSession, types
from mcp.server import CallNext, HandlerResult, Server, ServerRequestContext

from hivevault.agency.subagents import CANCELLED
from hivevault.errors import Refusal
from hivevault.mcp import results
from hivevault.mcp.desk import Desk, Job, Trouble, has_ended

TOOL = "run_subagent"
_CAPABILITY: dict[str, Any] = {"list": {}, "cancel": {}, "requests": {"tools": {"call": {}}}}
_PROTOCOL = "2025-11-25"
_STATUS = "notifications/tasks/status"
_RELATED = "io.modelcontextprotocol/related-task"
_STATUSES = {"waiting": "working", "working": "working", "done": "completed", "failed": "failed"}
_POLL_MILLISECONDS = 1000
_PAGE = 50

Context = ServerRequestContext[Any, Any]


def exist_in(context: Context) -> bool:
    return context.protocol_version == _PROTOCOL


class Tasks:
    """Middleware, since the SDK lets a handler of `tools/call` give only a tool's result."""

    def __init__(self, desk: Desk, background: TaskGroup, server: Server[Any]) -> None:
        self._desk = desk
        self._background = background
        server.add_request_handler("tasks/get", types.GetTaskRequestParams, self._get)
        server.add_request_handler("tasks/result", types.GetTaskPayloadRequestParams, self._result)
        server.add_request_handler("tasks/list", types.PaginatedRequestParams, self._list)
        server.add_request_handler("tasks/cancel", types.CancelTaskRequestParams, self._cancel)

    async def __call__(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        if ctx.method.startswith("tasks/"):
            if not exist_in(ctx):
                raise MCPError(types.METHOD_NOT_FOUND, f"Tasks are in protocol {_PROTOCOL} only.")
            with _as_protocol_errors():
                return await call_next(ctx)
        is_task = ctx.method == "tools/call" and (ctx.params or {}).get("task") is not None
        if is_task and exist_in(ctx) and ctx.session.client_params:
            with _as_protocol_errors():
                return await self._create(ctx)
        match result := await call_next(ctx):
            case {"protocolVersion": agreed, "capabilities": dict(offered)} if agreed == _PROTOCOL:
                offered["tasks"] = _CAPABILITY
        return result

    async def _create(self, context: Context) -> dict[str, Any]:
        params = types.CallToolRequestParams.model_validate(context.params)
        if params.name != TOOL:
            raise MCPError(types.METHOD_NOT_FOUND, f"Only {TOOL} can be called as a task.")
        job = await self._desk.spawn(TOOL, params.arguments or {})
        self._background.start_soon(self._announce_end, context.session, job)
        return {"task": _task_of(job), "_meta": {_RELATED: {"taskId": job["job_id"]}}}

    async def _announce_end(self, session: ServerSession, job: Job) -> None:
        # The client polls too, and hears of any trouble then.
        with suppress(Refusal):
            if has_ended(job := await self._desk.wait(job, math.inf)):
                # The SDK's own model of it would lose `ttl`, which must be there even as null.
                status = types.Notification[Any, str](method=_STATUS, params=_task_of(job))
                await session.send_notification(cast(types.ServerNotification, status))

    async def _get(self, context: Context, params: types.GetTaskRequestParams) -> dict[str, Any]:
        return _task_of(await self._desk.check({"job_id": params.task_id}))

    async def _result(
        self, context: Context, params: types.GetTaskPayloadRequestParams
    ) -> dict[str, Any]:
        job = await self._desk.wait(await self._desk.check({"job_id": params.task_id}), math.inf)
        if not has_ended(job):
            raise Trouble("The connection was closed before the task had ended.")
        return results.of_wait(job) | {"_meta": {_RELATED: {"taskId": job["job_id"]}}}

    async def _list(self, context: Context, params: types.PaginatedRequestParams) -> dict[str, Any]:
        jobs = await self._desk.jobs()
        if params.cursor is not None:
            if params.cursor not in (ids := [job["job_id"] for job in jobs]):
                raise Refusal("That cursor is not known. List again without one.")
            jobs = jobs[ids.index(params.cursor) + 1 :]
        more = {"nextCursor": jobs[_PAGE - 1]["job_id"]} if jobs[_PAGE:] else {}
        return {"tasks": list(map(_task_of, jobs[:_PAGE])), **more}

    async def _cancel(
        self, context: Context, params: types.CancelTaskRequestParams
    ) -> dict[str, Any]:
        if not has_ended(
            job := await self._desk.call("check_subagent", {"job_id": params.task_id})
        ):
            job = await self._desk.cancel(params.task_id)
            if job.get("error") == CANCELLED:
                return _task_of(job)
        raise Refusal(f"It cannot be cancelled, as its status is {_task_of(job)['status']}.")


def _task_of(job: Job) -> dict[str, Any]:
    return {
        "taskId": job["job_id"],
        "status": "cancelled" if job.get("error") == CANCELLED else _STATUSES[job["status"]],
        "statusMessage": results.sendable(job.get("error") or f"The subagent is {job['status']}."),
        "createdAt": job["created"],
        "lastUpdatedAt": job["updated"],
        "ttl": None,
        "pollInterval": _POLL_MILLISECONDS,
    }


@contextmanager
def _as_protocol_errors() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        code = types.INTERNAL_ERROR if isinstance(refusal, Trouble) else types.INVALID_PARAMS
        raise MCPError(code, results.sendable(str(refusal))) from None
