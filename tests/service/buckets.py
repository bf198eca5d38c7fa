"""A bucket in memory that speaks enough of S3 and Google Cloud Storage, and fails when a test tells it to."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.etree import ElementTree

from tests.service.stores import s3_environment

CONDITIONS = ("If-None-Match", "x-goog-if-generation-match")


class Bucket(ThreadingHTTPServer):
    """`fault(method, key, body)` sees each request first. If it returns a status, that is the answer."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.objects = {}
        self.fault = lambda method, key, body: None

    def keys(self, containing):
        """Callers' names are in hexadecimal there."""
        return [key for key in list(self.objects) if containing.encode().hex() in key]

    def as_s3(self):
        """The settings of a server that uses this bucket."""
        return {"store": "s3://peakline", "environment": s3_environment(self.server_port)}

    def as_google(self):
        """With this account, obstore asks nobody for a token."""
        account = dict.fromkeys(("client_email", "private_key", "private_key_id"), "")
        account |= {"gcs_base_url": f"http://127.0.0.1:{self.server_port}", "disable_oauth": True}
        variables = {"GOOGLE_SERVICE_ACCOUNT_KEY": json.dumps(account), "GOOGLE_SKIP_SIGNATURE": "true"}
        variables |= {"GOOGLE_ALLOW_HTTP": "true", "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        return {"store": "gs://peakline", "environment": variables}


@contextmanager
def running_bucket():
    with Bucket() as bucket:
        threading.Thread(target=bucket.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield bucket
        finally:
            bucket.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        url = urlsplit(self.path)
        key = unquote(url.path).removeprefix("/peakline").lstrip("/")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, data = self.server.fault(self.command, key, body), b""
        if not status:
            status, data = self.on_object(key, body) if key else self.on_bucket(dict(parse_qsl(url.query)), body)
        if status >= 400:
            data = f'<?xml version="1.0"?>\n<Error><Code>Fault{status}</Code><Message>As\ntold.</Message>'.encode()
            data += b"<CanonicalRequest>x-amz-security-token:session-secret</CanonicalRequest></Error>"
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Last-Modified", self.date_time_string())
        self.send_header("ETag", '"0"')
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = answer

    def on_object(self, key, body):
        objects = self.server.objects
        if self.command == "PUT":
            assert any(name in self.headers for name in CONDITIONS)
            return 200 if objects.setdefault(key, body) is body else 412, b""
        if self.command == "DELETE":
            return 404 if objects.pop(key, None) is None else 204, b""
        data = objects.get(key)
        return (404, b"") if data is None else (200, data)

    def on_bucket(self, query, body):
        if self.command == "POST":
            keys = [element.text for element in ElementTree.fromstring(body).iterfind(".//{*}Key")]
            for key in keys:
                self.server.objects.pop(key, None)
            return _xml("DeleteResult", (f"<Deleted><Key>{key}</Key></Deleted>" for key in keys))
        prefix, items = query.get("prefix", ""), {}
        for key in sorted(self.server.objects):
            if key.startswith(prefix) and key > query.get("start-after", ""):
                folder, is_below, _ = key.removeprefix(prefix).partition("/")
                if is_below and "delimiter" in query:
                    items[folder] = f"<CommonPrefixes><Prefix>{prefix}{folder}/</Prefix></CommonPrefixes>"
                else:
                    facts = "<Size>1</Size><LastModified>2020-01-01T00:00:00Z</LastModified>"
                    items[key] = f"<Contents><Key>{key}</Key>{facts}</Contents>"
        return _xml("ListBucketResult", items.values())

    def log_message(self, *_):
        pass


def _xml(root, items):
    return 200, f"<{root}>{''.join(items)}</{root}>".encode()
