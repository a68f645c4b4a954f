"""One Kafka broker with the topic "orders", for what librdkafka's mock cannot do: log-ins and new partitions.

It has the oldest versions of the protocol, and no groups. It prints its address, and then answers each line
of its input with an empty one:

    add PARTITION KEY PAYLOAD   appends a message, and makes the partition if need be
    expire PARTITION COUNT      appends so many messages, and expires all before anyone can fetch them
    clear PARTITION             empties the partition, as if the topic were made anew
    refuse                      drops all connections, and refuses every log-in from then on
"""

import contextlib
import socket
import struct
import sys
import threading
import time
import zlib

FETCH, LIST_OFFSETS, METADATA, SASL_HANDSHAKE = 1, 2, 3, 17
API_VERSIONS, INIT_PRODUCER_ID, SASL_AUTHENTICATE = 18, 22, 36
VERSIONS = {FETCH: 0, LIST_OFFSETS: 1, METADATA: 0, SASL_HANDSHAKE: 1, API_VERSIONS: 0, INIT_PRODUCER_ID: 0,
            SASL_AUTHENTICATE: 0}
OFFSET_OUT_OF_RANGE, UNSUPPORTED_VERSION, SASL_AUTHENTICATION_FAILED = 1, 35, 58

server = socket.create_server(("127.0.0.1", 0))
connections: list[socket.socket] = []
# An expired message is None.
partitions: list[list[bytes | None]] = [[]]
refuses = False


def string(text: str) -> bytes:
    return struct.pack(">h", len(text)) + text.encode()


def sized(data: bytes) -> bytes:
    return struct.pack(">i", len(data)) + data


def array(items: list[bytes]) -> bytes:
    return struct.pack(">i", len(items)) + b"".join(items)


def of_orders(items: list[bytes]) -> bytes:
    return array([string("orders") + array(items)])


def list_offset(partition: int, wanted: int) -> bytes:
    log = partitions[partition]
    return struct.pack(">ihqq", partition, 0, -1, log.count(None) if wanted == -2 else len(log))


def fetch(partition: int, offset: int, _most: int) -> bytes:
    log = partitions[partition].copy()
    if not log.count(None) <= offset <= len(log):
        return struct.pack(">ihq", partition, OFFSET_OUT_OF_RANGE, -1) + sized(b"")
    messages = (struct.pack(">q", at) + sized(log[at] or b"") for at in range(offset, len(log)))
    return struct.pack(">ihq", partition, 0, len(log)) + sized(b"".join(messages))


def answer(api: int, version: int, body: bytes) -> bytes:
    topic_size = len(of_orders([]))
    if api == API_VERSIONS:
        ranges = [struct.pack(">hhh", key, 0, most) for key, most in VERSIONS.items()]
        return struct.pack(">h", UNSUPPORTED_VERSION if version else 0) + array(ranges)
    if api == SASL_HANDSHAKE:
        return struct.pack(">h", 0) + array([string("PLAIN"), string("SCRAM-SHA-256")])
    if api == SASL_AUTHENTICATE:
        error = SASL_AUTHENTICATION_FAILED if refuses else 0
        return struct.pack(">h", error) + string("Authentication failed: invalid credentials") + sized(b"")
    if api == INIT_PRODUCER_ID:
        return struct.pack(">ihqh", 0, 0, 1, 0)
    if api == METADATA:
        host, port = server.getsockname()
        led = [struct.pack(">hii", 0, number, 1) + array([]) * 2 for number in range(len(partitions))]
        broker = struct.pack(">i", 1) + string(host) + struct.pack(">i", port)
        return array([broker]) + array([struct.pack(">h", 0) + string("orders") + array(led)])
    if api == LIST_OFFSETS:
        return of_orders([list_offset(*asked) for asked in struct.iter_unpack(">iq", body[4 + topic_size:])])
    time.sleep(0.01)
    return of_orders([fetch(*asked) for asked in struct.iter_unpack(">iqi", body[12 + topic_size:])])


def serve(connection: socket.socket) -> None:
    with contextlib.suppress(OSError), connection, connection.makefile("rb") as requests:
        while size := requests.read(4):
            request = requests.read(int.from_bytes(size, "big"))
            api, version, number, name_size = struct.unpack_from(">hhih", request)
            reply = answer(api, version, request[10 + name_size:])
            connection.sendall(sized(struct.pack(">i", number) + reply))


def accept() -> None:
    while True:
        connections.append(server.accept()[0])
        threading.Thread(target=serve, args=(connections[-1],), daemon=True).start()


threading.Thread(target=accept, daemon=True).start()
print("{}:{}".format(*server.getsockname()), flush=True)
for line in sys.stdin:
    match line.split(maxsplit=3):
        case ["add", index, key, payload]:
            message = struct.pack(">bbq", 1, 0, time.time_ns() // 1_000_000)
            message += sized(key.encode()) + sized(payload.strip().encode())
            partitions.extend([] for _ in range(len(partitions), int(index) + 1))
            partitions[int(index)].append(struct.pack(">I", zlib.crc32(message)) + message)
        case ["expire", index, count]:
            partitions[int(index)] = [None] * (len(partitions[int(index)]) + int(count))
        case ["clear", index]:
            partitions[int(index)] = []
        case ["refuse"]:
            refuses = True
            for connection in connections:
                with contextlib.suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
    print(flush=True)
