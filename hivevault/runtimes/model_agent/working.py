"""Asks the model and carries out its calls until it answers, printing each event as JSON."""

import asyncio
import json
import os
import re
import time
from queue import SimpleQueue
from typing import Any

from pydantic_ai import Tool, ToolDefinition, exceptions
from pydantic_ai.direct import model_request_stream
from pydantic_ai.messages import InstructionPart, ModelResponse, ToolCallPart
from pydantic_ai.models import Model, ModelRequestParameters

from . import tools
from .history import History
from .hive_tools import HiveTools

MAX_REQUESTS = 300
_PAUSES = (0.5, 1.0, 4.0)
_LONGEST_PAUSE = 30
_PULSE_SECONDS = 5
_PASSING = (
    *(exceptions.ModelRateLimitError, exceptions.ModelUnavailableError),
    *(exceptions.ModelServerError, exceptions.ModelConnectionError),
)
_INSTRUCTIONS = (
    "You work unattended in the folder {}, with tools for files and a shell. Nobody can answer a "
    "question while you work. Your first reply without a tool call is your final answer."
)


class _GaveUp(Exception):
    pass


def _emit(kind: str, /, **fields: object) -> None:
    print(json.dumps({"type": kind, **fields}), flush=True)


def _is_overflow(error: Exception) -> bool:
    """pydantic-ai does not know how local servers put it."""
    is_known = isinstance(error, exceptions.ModelContextWindowExceededError)
    return is_known or bool(re.search(r"(?i)context (size|length|window)", str(error)))


def _definition(listed: dict[str, Any]) -> ToolDefinition:
    return ToolDefinition(
        name=listed["name"],
        description=listed["description"],
        parameters_json_schema=listed["inputSchema"],
        strict=False,
    )


class Worker:
    def __init__(
        self,
        model: Model,
        label: str,
        history: History,
        inbox: "SimpleQueue[str | None]",
        hive: HiveTools | None = None,
    ) -> None:
        """The `label` is what prices are looked up by. None in the `inbox` is the end of input."""
        self._model = model
        self._label = label
        self._history = history
        self._inbox = inbox
        self._heard = self._requests = 0
        self._tools = {function.__name__: Tool(function) for function in tools.ALL}
        self._hive = hive
        self._offered = {name: tool.tool_def for name, tool in self._tools.items()}
        self._offered |= {t["name"]: _definition(t) for t in (hive.listed() if hive else ())}
        self._parameters = ModelRequestParameters(
            function_tools=list(self._offered.values()),
            instruction_parts=[InstructionPart(_INSTRUCTIONS.format(os.getcwd()))],
        )

    async def work(self) -> bool:
        try:
            while (message := self._inbox.get()) is not None:
                self._take(message)
                answer = await self._answer()
                _emit("answer", answer=answer, heard=self._heard)
        except exceptions.ModelHTTPError as error:
            detail = error.body if isinstance(error.body, str) else json.dumps(error.body)
            _emit("refused", detail=detail, status=error.status_code, headers=error.headers)
        except exceptions.ModelConnectionError as error:
            _emit("gave up", detail=f"No answer came from {self._model.base_url}: {error}")
        except (exceptions.AgentRunError, exceptions.UserError, _GaveUp) as error:
            _emit("gave up", detail=str(error))
        else:
            return True
        return False

    def _take(self, message: str) -> None:
        self._heard += 1
        self._history.tell(message)

    async def _answer(self) -> str:
        while True:
            for _ in range(self._inbox.qsize()):
                if (message := self._inbox.get()) is None:
                    self._inbox.put(None)
                else:
                    self._take(message)
            response = await self._respond()
            # Saved before it is reported, since the report may bring a cap down on the run.
            self._history.messages.append(response)
            self._history.save()
            self._report(response)
            for call in response.tool_calls:
                self._history.answer(call, self._carry_out(call))
                self._history.save()
            if response.tool_calls:
                continue
            if not (response.text or "").strip() or response.finish_reason == "length":
                reason = response.finish_reason or "none given"
                raise _GaveUp(f"The model stopped without a whole answer (reason: {reason}).")
            return response.text or ""

    async def _respond(self) -> ModelResponse:
        self._requests += 1
        if self._requests > MAX_REQUESTS:
            raise _GaveUp(f"The model had not finished after {MAX_REQUESTS} steps. Split the task.")
        pauses = iter(_PAUSES)
        while True:
            try:
                return await self._request()
            except exceptions.ModelRequestRejectedError as error:
                if not _is_overflow(error):
                    raise
                if not self._history.shrink():
                    raise _GaveUp(
                        "The brief does not fit the model's context window. "
                        "Shorten it, or use a model or server with a larger one."
                    ) from None
                _emit("note", text="The context window is full. Shortening the conversation.")
            except _PASSING as error:
                pause = next(pauses, None)
                if pause is None or (pause := error.retry_after or pause) > _LONGEST_PAUSE:
                    raise
                _emit("note", text=f"Trying again in {pause:g} s: {error}")
                await asyncio.sleep(pause)

    async def _request(self) -> ModelResponse:
        async with model_request_stream(
            self._model,
            self._history.messages,
            # The libraries' own retries would sit out a limit in silence.
            model_settings={"max_retries": 0, "cache": True},
            model_request_parameters=self._parameters,
        ) as stream:
            pulsed_at = time.monotonic()
            async for _ in stream:
                # A slow local model must not be taken for a hung one.
                if time.monotonic() - pulsed_at > _PULSE_SECONDS:
                    pulsed_at = time.monotonic()
                    _emit("pulse")
            return stream.get()

    def _report(self, response: ModelResponse) -> None:
        usage = response.usage
        cached = usage.cache_read_tokens + usage.cache_write_tokens
        counts = {"input": usage.input_tokens - cached, "output": usage.output_tokens}
        counts |= {"cache_read": usage.cache_read_tokens, "cache_write": usage.cache_write_tokens}
        if not any(counts.values()):
            # Caps must hold for a server that counts nothing, too.
            sizes = [len(str(message.parts)) // 4 for message in self._history.messages]
            counts = {"input": sum(sizes[:-1]), "output": sizes[-1]}
        cost = (response.provider_details or {}).get("cost")
        _emit("response", text=response.text, model=self._label, cost=cost, **counts)

    def _carry_out(self, call: ToolCallPart) -> str:
        if call.tool_name not in self._offered:
            return f"There is no such tool. Use one of {', '.join(self._offered)}."
        try:
            result = self._result_of(call)
        except Exception as error:  # Whatever went wrong, the model may be able to mend it.
            result = f"{type(error).__name__}: {error}"
        if isinstance(result, tools.Ran):
            _emit("ran", command=result.command, succeeded=result.succeeded)
            result = result.output
        # A file's name need not be UTF-8.
        return tools.clipped(result).encode(errors="replace").decode()

    def _result_of(self, call: ToolCallPart) -> Any:
        name, arguments = call.tool_name, call.args_as_json_str()
        if self._hive and name not in self._tools:
            _emit("note", text=name)
            return self._hive.call(name, json.loads(arguments))
        schema = self._tools[name].function_schema
        given = schema.validator.validate_json(arguments)
        if "path" in given:
            _emit("note", text=f"{name} {given['path']}")
        return schema.function(**given)
