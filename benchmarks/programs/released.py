"""Accidental quadratics that real libraries shipped, each with the release that fixed it.

A lazy result does its work under no line of ours, so `inside` names the file of the fix.
"""

from known import known


def fan(n):
    import networkx as nx

    return nx.DiGraph(("hub", leaf) for leaf in range(n))


@known(false="O(n log n)", input=fan, needs="networkx==2.6.3", inside="strongly_connected.py")
def strong_components(graph):
    """Fixed by its pull request 5288."""
    import networkx as nx

    return nx.strongly_connected_components(graph)


@known(true="O(n log n)", input=fan, needs="networkx==2.7")
def strong_components_fixed(graph):
    return strong_components(graph)


def one_feature(n, rng):
    return rng.random((n, 1)), rng.random(n)


@known(false="O(n log n)", input=one_feature, needs="scikit-learn==1.7.2")
def absolute_error_stump(x, y):
    """Fixed by its pull request 32100."""
    from sklearn.tree import DecisionTreeRegressor

    return DecisionTreeRegressor(criterion="absolute_error", max_depth=1).fit(x, y)  # culprit


@known(true="O(n log n)", input=one_feature, needs="scikit-learn==1.8.0")
def absolute_error_stump_fixed(x, y):
    return absolute_error_stump(x, y)


def log_text(n):
    return "".join(f"row {i:08d} of a plain log file, padded to a usual width\n" for i in range(n))


HTTPX_NEEDS = "httpcore==0.16.3 h11==0.14.0 rfc3986==1.5.0 sniffio idna certifi anyio"


@known(false="O(n log n)", input=log_text, needs=f"httpx==0.23.3 {HTTPX_NEEDS}")
def response_lines(text):
    """Its issue 2422. The response is built in memory."""
    import httpx

    return list(httpx.Response(200, text=text).iter_lines())  # culprit


@known(true="O(n log n)", input=log_text, needs=f"httpx==0.24.0 {HTTPX_NEEDS}")
def response_lines_fixed(text):
    return response_lines(text)


def chunks(n):
    return [bytes(16)] * n


@known(false="O(n log n)", input=chunks, needs="smart_open==6.1.0")
def fill_buffer(parts):
    """Fixed by its pull request 711."""
    from smart_open.bytebuffer import ByteBuffer

    return ByteBuffer(chunk_size=16 * len(parts)).fill(iter(parts))  # culprit


@known(true="O(n log n)", input=chunks, needs="smart_open==6.2.0")
def fill_buffer_fixed(parts):
    return fill_buffer(parts)
