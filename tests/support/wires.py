"""A scripted reply as each of four model APIs would put it on the wire."""

# ruff: noqa: RUF012

import json
import time

TOKENS = {"input": 1000, "cache_read": 200, "output": 50}
"""Of every reply. They do not overlap, though most APIs report cached tokens as input too."""
LIMIT_SECONDS = 3600
_READ = TOKENS["input"] + TOKENS["cache_read"]
_ALL = sum(TOKENS.values())


def _events(pairs):
    return [f"event: {kind}\ndata: {json.dumps({'type': kind, **rest})}" for kind, rest in pairs]


class Wire:
    """`call` is a tool's name and arguments, or None; `n` makes ids that differ."""

    def is_streamed(self, path, body):
        return body.get("stream")

    def tools(self, body):
        """Each tool's schema, by its name."""
        return {t["name"]: t.get("parameters") or {} for t in self._declared(body) if "name" in t}

    def error(self, kind):
        """The status, body and headers."""
        status, code, message = self.errors[kind]
        wait = {"limit": LIMIT_SECONDS, "busy": 1}.get(kind)
        return (
            status,
            self._error(status, code, message, wait),
            {"retry-after": wait} if wait else {},
        )


class Messages(Wire):
    errors = {
        "login": (401, "authentication_error", "invalid x-api-key"),
        "limit": (429, "rate_limit_error", "This request would exceed your rate limit."),
        "busy": (429, "rate_limit_error", "This request would exceed your rate limit."),
        "quota": (400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
        "broken": (500, "api_error", "Internal server error"),
    }  # fmt: skip

    def _declared(self, body):
        return [{**t, "parameters": t.get("input_schema")} for t in body.get("tools") or []]

    def _error(self, status, code, message, wait):
        return {"type": "error", "error": {"type": code, "message": message}}

    def whole(self, model, text, call, n):
        block = {"type": "text", "text": text}
        if call:
            block = {"type": "tool_use", "id": f"toolu_{n}", "name": call[0], "input": call[1]}
        usage = {"input_tokens": TOKENS["input"], "output_tokens": TOKENS["output"]}
        usage |= {"cache_read_input_tokens": TOKENS["cache_read"], "cache_creation_input_tokens": 0}
        message = {"id": f"msg_{n}", "type": "message", "role": "assistant", "model": model}
        stop = "tool_use" if call else "end_turn"
        return message | {"content": [block], "stop_reason": stop, "usage": usage}

    def stream(self, model, text, call, n):
        whole = self.whole(model, text, call, n)
        usage = {**whole["usage"], "output_tokens": 1}
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
        if call:
            block = {**whole["content"][0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        end = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
        return _events([
            ("message_start", {"message": {**whole, "content": [], "stop_reason": None, "usage": usage}}),
            ("content_block_start", {"index": 0, "content_block": block}),
            ("content_block_delta", {"index": 0, "delta": delta}),
            ("content_block_stop", {"index": 0}),
            ("message_delta", {"delta": end, "usage": {"output_tokens": TOKENS["output"]}}),
            ("message_stop", {}),
        ])  # fmt: skip


class _OpenAI(Wire):
    errors = {
        "login": (401, "invalid_api_key", "Incorrect API key provided."),
        "limit": (429, "rate_limit_exceeded", "Rate limit reached. Please try again in 1h0m0s."),
        "busy": (429, "rate_limit_exceeded", "Rate limit reached. Please try again in 1s."),
        "quota": (429, "insufficient_quota", "You exceeded your current quota, please check your plan and billing details."),
        "broken": (500, "server_error", "The server had an error while processing your request."),
    }  # fmt: skip

    def _declared(self, body):
        return [tool.get("function", tool) for tool in body.get("tools") or []]

    def _error(self, status, code, message, wait):
        return {"error": {"message": message, "type": code, "param": None, "code": code}}


class Chat(_OpenAI):
    def whole(self, model, text, call, n):
        message = {"role": "assistant", "content": text or None}
        if call:
            function = {"name": call[0], "arguments": json.dumps(call[1])}
            message["tool_calls"] = [
                {"index": 0, "id": f"call_{n}", "type": "function", "function": function}
            ]
        usage = {
            "prompt_tokens": _READ,
            "completion_tokens": TOKENS["output"],
            "total_tokens": _ALL,
        }
        usage["prompt_tokens_details"] = {"cached_tokens": TOKENS["cache_read"]}
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if call else "stop"}
        head = {"id": f"chatcmpl-{n}", "object": "chat.completion", "created": int(time.time())}
        return head | {"model": model, "choices": [choice], "usage": usage}

    def stream(self, model, text, call, n):
        whole = self.whole(model, text, call, n) | {"object": "chat.completion.chunk"}
        (choice,), usage = whole.pop("choices"), whole.pop("usage")
        chunks = [
            {"choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]},
            {"choices": [], "usage": usage},
        ]
        return [*(f"data: {json.dumps(whole | chunk)}" for chunk in chunks), "data: [DONE]"]


class Responses(_OpenAI):
    def _declared(self, body):
        """A tool in a namespace is named `namespace/tool`."""
        outer = super()._declared(body)
        inner = [(space["name"], tool) for space in outer for tool in space.get("tools", [])]
        return outer + [{**tool, "name": f"{space}/{tool['name']}"} for space, tool in inner]

    def whole(self, model, text, call, n):
        content = [{"type": "output_text", "text": text, "annotations": []}]
        item = {"type": "message", "id": f"msg_{n}", "role": "assistant", "content": content}
        if call:
            item = {"type": "function_call", "id": f"fc_{n}", "call_id": f"call_{n}"}
            space, _, name = call[0].rpartition("/")
            item |= {"name": name, "arguments": json.dumps(call[1])}
            item |= {"namespace": space} if space else {}
            item |= (
                {"type": "custom_tool_call", "input": call[1]} if isinstance(call[1], str) else {}
            )
        usage = {"input_tokens": _READ, "output_tokens": TOKENS["output"], "total_tokens": _ALL}
        usage["input_tokens_details"] = {"cached_tokens": TOKENS["cache_read"]}
        usage["output_tokens_details"] = {"reasoning_tokens": 0}
        head = {"id": f"resp_{n}", "object": "response", "created_at": int(time.time())}
        head |= {"model": model, "status": "completed", "usage": usage}
        return head | {"output": [{**item, "status": "completed"}]}

    def stream(self, model, text, call, n):
        whole = self.whole(model, text, call, n)
        (item,) = whole["output"]
        at = {"output_index": 0, "item_id": item["id"]}
        empty = {"arguments": ""} if call else {"content": []}
        delta = ("response.output_text.delta", {**at, "content_index": 0, "delta": text})
        if call:
            delta = ("response.function_call_arguments.delta", {**at, "delta": item["arguments"]})
        pairs = [
            ("response.created", {"response": {**whole, "status": "in_progress", "output": [], "usage": None}}),
            ("response.output_item.added", {**at, "item": {**item, **empty, "status": "in_progress"}}),
            delta,
            ("response.output_item.done", {**at, "item": item}),
            ("response.completed", {"response": whole}),
        ]  # fmt: skip
        return _events((k, {**rest, "sequence_number": i}) for i, (k, rest) in enumerate(pairs))


class Gemini(Wire):
    errors = {
        "login": (400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
        "limit": (429, "RESOURCE_EXHAUSTED", "You exceeded your current quota. Please retry in 3600s."),
        "busy": (429, "RESOURCE_EXHAUSTED", "You exceeded your current quota. Please retry in 1s."),
        "quota": (429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."),
        "broken": (500, "INTERNAL", "An internal error has occurred."),
    }  # fmt: skip

    def is_streamed(self, path, body):
        return "streamGenerateContent" in path

    def _declared(self, body):
        found = [
            d for tool in body.get("tools") or [] for d in tool.get("functionDeclarations", [])
        ]
        return [{"parameters": d.get("parametersJsonSchema"), **d} for d in found]

    def _error(self, status, code, message, wait):
        retry = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{wait}s"}
        error = {"code": status, "message": message, "status": code}
        return {"error": error | {"details": [retry] if wait else []}}

    def whole(self, model, text, call, n):
        part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": text}
        usage = {"promptTokenCount": _READ, "cachedContentTokenCount": TOKENS["cache_read"]}
        usage |= {"candidatesTokenCount": TOKENS["output"], "totalTokenCount": _ALL}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        head = {"responseId": f"response-{n}", "modelVersion": model}
        return head | {"candidates": [{**candidate, "index": 0}], "usageMetadata": usage}

    def stream(self, model, text, call, n):
        return [f"data: {json.dumps(self.whole(model, text, call, n))}"]


class CodeAssist(Gemini):
    """Gemini on a Google login, which wraps both request and response."""

    def _declared(self, body):
        return super()._declared(body["request"])

    def whole(self, model, text, call, n):
        return {"response": super().whole(model, text, call, n)}


def spoken_at(path):
    path = path.partition("?")[0].lower()
    if path.endswith("generatecontent"):
        return CodeAssist() if "v1internal" in path else Gemini()
    endings = {"/messages": Messages, "/chat/completions": Chat, "/responses": Responses}
    return next((wire() for ending, wire in endings.items() if path.endswith(ending)), None)
