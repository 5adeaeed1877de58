"""A GDB server for a file's bytes, with the habits of several real ones. It checks its client."""

import contextlib
import mmap
import re
import socket
import threading

BASE = 0x20000000


class Server:
    """While running it `answers` reads, answers `zeros`, `queues` them, or is in `non_stop` mode."""

    def __init__(self, path, habit, packet_bytes):
        with open(path, "r+b") as file:
            self.memory = mmap.mmap(file.fileno(), 0)
        self.habit, self.packet_bytes = habit, packet_bytes
        self.running, self.mute, self.halts, self.queued, self.faults = False, False, 0, [], []
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.settimeout(60)
        self.device = f"gdb:127.0.0.1:{self.listener.getsockname()[1]},address={BASE:#x}"

    def send(self, text):
        coded = re.sub(r"(.)\1{10,90}", lambda run: f"{run[1]}*{chr(28 + len(run[0]))}", text)
        self.client.sendall(f"${coded}#{sum(coded.encode()) % 256:02x}".encode())

    def access(self, packet):
        address, count = (int(word, 16) for word in packet[1:].split(":")[0].split(","))
        at = address - BASE
        if (
            len(packet) + 4 > self.packet_bytes
            or 2 * count + 4 > self.packet_bytes
            or (at | count) % 4
        ):
            self.faults.append(packet)
        if not 0 <= at <= len(self.memory) - count:
            return "E0e"
        if packet[0] == "M":
            self.memory[at : at + count] = bytes.fromhex(packet.split(":")[1])
            return "OK"
        if self.running and self.habit == "zeros":
            return "00" * count
        return self.memory[at : at + min(count, 64)].hex()

    def take(self, packet):
        if self.running and self.habit == "queues":
            self.queued.append(packet)
        elif packet == "qSupported":
            self.send("O" + b"hello\n".hex())
            self.send(
                f"PacketSize={self.packet_bytes:x}" + ";QNonStop+" * (self.habit == "non_stop")
            )
        elif packet[0] in "mM":
            self.send(self.access(packet))
        else:
            self.running |= packet in ("c", "vCont;c", "D")
            if packet != "c":
                self.send("OK")

    def serve(self):
        self.client, _ = self.listener.accept()
        self.client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        pending = ""
        with self.client, contextlib.suppress(OSError):
            while data := self.client.recv(65536):
                pending += data.decode()
                while not self.mute and (found := re.search(r"\x03|\$([^#]*)#..", pending)):
                    pending = pending[found.end() :]
                    if found[1]:
                        self.client.sendall(b"+")
                        self.take(found[1])
                    elif self.running:
                        self.running, self.halts = False, self.halts + 1
                        self.send("T02")
                        while self.queued:
                            self.take(self.queued.pop(0))


@contextlib.contextmanager
def serving(path, habit="answers", packet_bytes=200):
    server = Server(path, habit, packet_bytes)
    thread = threading.Thread(target=server.serve, daemon=True)
    thread.start()
    with server.listener:
        yield server
        thread.join(60)
    assert not server.faults
