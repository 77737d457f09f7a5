"""redis, nginx and PostgreSQL on free loopback ports.

`launch` is cprof.native, cprof.preload or cprof.run; further keywords go to it.
"""
import glob
import http.client
import os
import signal
import socket
import subprocess
from pathlib import Path

from .process import wait_until

# Variables that keep mpirun on this machine.
LOCAL_MPI = {"OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
             "OMPI_MCA_rmaps_base_oversubscribe": 1, "OMPI_MCA_btl": "self,vader",
             "OMPI_MCA_pml": "ob1", "OMPI_MCA_oob_tcp_if_include": "lo",
             "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe", "PRTE_MCA_if_include": "lo"}

NGINX_CONFIG = """
daemon off;
worker_processes {workers};
pid {folder}/nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path {folder}/temp;
    fastcgi_temp_path {folder}/temp;
    proxy_temp_path {folder}/temp;
    scgi_temp_path {folder}/temp;
    uwsgi_temp_path {folder}/temp;
    server {{
        listen 127.0.0.1:{port} reuseport;
        root {folder}/html;
    }}
}}
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def _start(self, launch, command, options):
        self.process = launch(command, wait=False, stdout=subprocess.DEVNULL, **options)
        wait_until(self._listens, f"{command[0]} to listen")

    def _listens(self):
        assert self.process.popen.poll() is None, self.process.finish()
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        """Asks for a clean shutdown, and returns the finished Process."""
        self.process.popen.send_signal(signal.SIGTERM)
        return self.process.finish()


class Redis(Server):
    """Keeps its data in folder; arguments go to redis-server."""

    def __init__(self, launch, folder, *arguments, **options):
        self.port = free_port()
        self._start(launch, ["redis-server", "--bind", "127.0.0.1", "--port", self.port,
                             "--dir", folder, "--save", "", *arguments], options)

    def cli(self, *arguments, input=None):
        return self._client("redis-cli", arguments, input)

    def benchmark(self, *arguments):
        return self._client("redis-benchmark", ["-q", *arguments], None)

    def _client(self, program, arguments, input):
        command = [program, "-h", "127.0.0.1", "-p", self.port, *arguments]
        return subprocess.run([str(word) for word in command], input=input, text=True,
                              capture_output=True, check=True, timeout=120).stdout


class Postgres(Server):
    """Keeps its data in folder, with pgbench's tables."""

    def __init__(self, launch, folder, **options):
        self.port = free_port()
        self._programs = Path(max(glob.glob("/usr/lib/postgresql/*/bin/initdb"))).parent
        self._login = ["-h", "127.0.0.1", "-p", str(self.port), "-U", "postgres"]
        # It refuses to run as root. In a user namespace root has another id, and keeps its files.
        as_user = [] if os.geteuid() else ["unshare", "--map-user=65534", "--map-group=65534"]
        subprocess.run([*as_user, self._programs / "initdb", "--no-sync", "-A", "trust", "-U",
                        "postgres", folder / "data"], check=True, stdout=subprocess.DEVNULL)
        self._start(launch, [*as_user, self._programs / "postgres", "-D", folder / "data", "-F",
                             "-h", "127.0.0.1", "-p", self.port, "-k", ""], options)
        self.benchmark("--initialize")

    def _listens(self):
        return super()._listens() and not subprocess.run(
            [self._programs / "pg_isready", "--quiet", *self._login]).returncode

    def benchmark(self, *arguments):
        command = [self._programs / "pgbench", *self._login, *map(str, arguments), "postgres"]
        return subprocess.run(command, text=True, capture_output=True, check=True,
                              timeout=120).stdout


class Nginx(Server):
    """Serves folder/html. Under root its workers become nobody: use the public_path fixture."""

    def __init__(self, launch, folder, workers=2, **options):
        self.port = free_port()
        self.root = folder / "html"
        self.root.mkdir(exist_ok=True)
        config = folder / "nginx.conf"
        config.write_text(NGINX_CONFIG.format(workers=workers, folder=folder, port=self.port))
        self._start(launch, ["/usr/sbin/nginx", "-e", folder / "error.log", "-c", config], options)

    def get(self, path):
        """The status and body of one request, on a connection of its own."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()
