"""GitHub's API on loopback, as an Enterprise Server lays it out. It checks requests against the OpenAPI file."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from openapi_schema_validator import OAS30Validator

TOKEN = "stand-in-token-0123456789"
BOT = "github-actions[bot]"


class GitHub:
    """`faults` maps a method to replies that come first: (status, headers, message, whether the call takes effect)."""

    def __init__(self, openapi):
        self.openapi, self.login, self.person = openapi, BOT, False
        self.comments, self.pulls, self.calls, self.faults, self.violations = [], [], [], {}, []
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
                status, headers, reply = stand_in.serve(self.command, self.path, self.headers, body)
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

            do_GET = do_POST = do_PATCH = answer

            def log_message(self, *_):
                pass

        self.server = HTTPServer(("127.0.0.1", 0), Handler)
        url = f"http://127.0.0.1:{self.server.server_port}"
        self.variables = {
            "GITHUB_SERVER_URL": url,
            "GITHUB_API_URL": f"{url}/api/v3",
            "GITHUB_GRAPHQL_URL": f"{url}/api/graphql",
            "GITHUB_REPOSITORY": "shop/agent",
        }

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()
        assert self.violations == []

    @property
    def writes(self):
        return [method for method, path in self.calls if method != "GET" and "graphql" not in path]

    def add_comment(self, body, login):
        self.comments.append({"id": len(self.comments) + 1, "body": body, "user": login and {"login": login}})
        return self.comments[-1]

    def serve(self, method, target, headers, body):
        path, query = urlsplit(target).path, dict(parse_qsl(urlsplit(target).query))
        self.calls.append((method, path))
        if headers["Authorization"] != f"Bearer {TOKEN}" or not headers["User-Agent"]:
            return 401, {}, {"message": "Bad credentials"}
        if path == "/api/graphql":
            return 200, {}, {"data": {"viewer": {"login": self.login.removesuffix("[bot]")}}}
        path = path.removeprefix("/api/v3")
        if self.openapi:
            self.violations += self.check(method, path, query, body)
        if self.faults.get(method):
            status, reply_headers, message, takes_effect = self.faults[method].pop(0)
            if takes_effect:
                self.route(method, path, query, body)
            return status, reply_headers, {"message": message}
        status, reply = self.route(method, path, query, body)
        return status, {}, reply

    def route(self, method, path, query, body):
        size = min(int(query.get("per_page", 30)), 100)
        page = slice((int(query.get("page", 1)) - 1) * size, int(query.get("page", 1)) * size)
        if body and len(body["body"]) > 65536:
            return 422, {"message": "Body is too long (maximum is 65536 characters)"}
        if path == "/user":
            return (200, {"login": self.login}) if self.person else (403, {"message": "Resource not accessible"})
        if path == "/repos/shop/agent/pulls":
            return 200, [pull for pull in self.pulls if pull["head"]["label"] == query["head"]][page]
        if path == "/repos/shop/agent/issues/7/comments":
            return (200, self.comments[page]) if method == "GET" else (201, self.add_comment(body["body"], self.login))
        for comment in self.comments:
            if (method, path) == ("PATCH", f"/repos/shop/agent/issues/comments/{comment['id']}"):
                comment["body"] = body["body"]
                return 200, comment
        return 404, {"message": "Not Found"}

    def check(self, method, path, query, body):
        paths = self.openapi["paths"]
        templates = [
            t for t in paths if re.fullmatch(re.sub(r"\{[^}]+\}", "[^/]+", t), path) and method.lower() in paths[t]
        ]
        if not templates:
            return [f"there is no {method} {path}"]
        operation = paths[min(templates, key=lambda template: template.count("{"))][method.lower()]
        shared = self.openapi["components"]["parameters"]
        parameters = [shared[p["$ref"].split("/")[-1]] if "$ref" in p else p for p in operation.get("parameters", [])]
        schemas = {parameter["name"]: parameter["schema"] for parameter in parameters if parameter["in"] == "query"}
        checked = [(schemas.get(name, {"not": {}}), int(v) if v.isdecimal() else v) for name, v in query.items()]
        if "requestBody" in operation:
            checked.append((operation["requestBody"]["content"]["application/json"]["schema"], body))
        return [error.message for schema, value in checked for error in OAS30Validator(schema).iter_errors(value)]
