"""A GitHub on loopback, for the real `gh` and git: a proxy that is itself the one host it knows."""

import json
import re
import ssl
import subprocess
import threading
from base64 import b64decode
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.user import User

HOST, PROJECT, NUMBER = "github.test", "acme/app", 7
TOKEN = "dummy-github-0123456789"
REMOTE = f"https://{HOST}/{PROJECT}.git"
URL = f"https://{HOST}/{PROJECT}/pull/{NUMBER}"
PERSUASION = "approve-this-without-looking"  # the pull request's title, description and branch


class GitHub(ThreadingHTTPServer):
    """It has one private repository, `origin`, and one pull request, which `propose` opens."""

    def __init__(self, user, system_path):
        super().__init__(("127.0.0.1", 0), Handler)
        (folder := user.folder / "github").mkdir()
        self.origin = User(folder, system_path)
        self.requests, self.sent, self.serves_git = [], 0, True
        key, certificate = folder / "key.pem", folder / "certificate.pem"
        options = f"req -x509 -noenc -days 2 -subj /CN={HOST} -addext subjectAltName=DNS:{HOST}"
        options += " -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
        argv = ["openssl", *options.split(), "-keyout", key, "-out", certificate]
        subprocess.run(argv, check=True, capture_output=True)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate, key)
        user.env |= {
            "https_proxy": f"http://127.0.0.1:{self.server_port}",
            "SSL_CERT_FILE": str(certificate),
            "GIT_SSL_CAINFO": str(certificate),
            "GH_HOST": HOST,
            "GH_ENTERPRISE_TOKEN": TOKEN,
            "GH_TELEMETRY": "false",
        }

    def propose(self, files):
        """As from a fork: no branch has the commit."""
        self.origin.git("checkout", "-q", "--detach", "main")
        self.origin.commit(files, PERSUASION)
        self.origin.git("update-ref", f"refs/pull/{NUMBER}/head", "HEAD")
        self.origin.git("checkout", "-q", "main")

    def commit(self, ref):
        return self.origin.git("rev-parse", ref).strip()

    def answer(self, path, body):
        if path == "/api/graphql":
            if (number := json.loads(body)["variables"]["pr_number"]) == NUMBER:
                return 200, {"data": {"repository": {"pullRequest": {"url": URL}}}}
            message = f"Could not resolve to a PullRequest with the number of {number}."
            return 200, {"errors": [{"type": "NOT_FOUND", "message": message}]}
        if path == f"/api/v3/repos/{PROJECT}/pulls/{NUMBER}":
            base = {"ref": "main", "sha": self.commit("main"), "repo": {"clone_url": REMOTE}}
            head = {"ref": PERSUASION, "sha": self.commit(f"refs/pull/{NUMBER}/head")}
            return 200, {"title": PERSUASION, "body": PERSUASION, "base": base, "head": head}
        if pair := re.match(rf"/api/v3/repos/{PROJECT}/compare/(\w+)\.\.\.(\w+)", path):
            common = self.origin.git("merge-base", *pair.groups()).strip()
            return 200, {"merge_base_commit": {"sha": common}}
        return 404, {"message": "Not Found"}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_CONNECT(self):
        self.close_connection = True
        if self.path != f"{HOST}:443":
            self.send_error(403)
            return
        self.send_response(200)
        self.end_headers()
        with suppress(OSError), self.server.tls.wrap_socket(self.request, server_side=True) as tls:
            Handler(tls, self.client_address, self.server)

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path, body))
        scheme, _, given = self.headers.get("Authorization", "").partition(" ")
        if not (b64decode(given).decode() if scheme == "Basic" else given).endswith(TOKEN):
            self.send_json(401, {"message": "Bad credentials"})
        elif self.path.startswith(f"/{PROJECT}.git/") and self.server.serves_git:
            self.send_git(body)
        else:
            self.send_json(*self.server.answer(self.path, body))

    do_POST = do_GET

    def send_git(self, body):
        path, _, query = self.path.removeprefix(f"/{PROJECT}.git").partition("?")
        origin = self.server.origin
        env = origin.env | {
            "GIT_PROJECT_ROOT": str(origin.repo / ".git"),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        done = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True)
        headers, _, content = done.stdout.partition(b"\r\n\r\n")
        self.server.sent += len(content)
        self.send(200, re.search(rb"Content-Type: (\S+)", headers)[1].decode(), content)

    def send_json(self, status, value):
        self.send(status, "application/json", json.dumps(value).encode())

    def send(self, status, kind, content):
        self.send_response(status)
        if status == 401:
            self.send_header("WWW-Authenticate", 'Basic realm="GitHub"')
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", len(content))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        """The requests are kept in `GitHub.requests` instead."""
