"""Trains a graph attention network to tell a graph's communities apart from a few labels.

A node's own features say little about its community. Its neighbours' say more, and the network
learns how far to trust each edge.
"""

import torch
from torch import Tensor

import stipple

NODES, COMMUNITIES, FEATURES, HIDDEN = 2000, 4, 16, 32


def planted_graph(community: Tensor) -> stipple.Matrix:
    """Most edges stay within a community, and each node has one to itself."""
    sources, targets = torch.randint(NODES, (2, 25 * NODES), device=community.device)
    kept = (community[sources] == community[targets]) | (torch.rand_like(sources.float()) < 0.08)
    loops = torch.arange(NODES, device=community.device)
    return stipple.from_edges(
        torch.cat([sources[kept], loops]),
        torch.cat([targets[kept], loops]),
        undirected=True,
        repeats="overwrite",
    )


class Attention(torch.nn.Module):
    """Averages each node's neighbours, weighted by how well their keys fit its query."""

    def __init__(self, graph: stipple.Matrix, inputs: int, outputs: int) -> None:
        super().__init__()
        self.graph = graph
        self.query, self.key = torch.nn.Linear(inputs, 8), torch.nn.Linear(inputs, 8)
        self.value = torch.nn.Linear(inputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        weights = stipple.torch.sddmm(self.graph, self.query(x), self.key(x)).tanh().exp()
        totals = stipple.torch.multiply(self.graph, weights, x.new_ones(NODES, 1))
        return stipple.torch.multiply(self.graph, weights, self.value(x)) / totals


def main() -> None:
    torch.manual_seed(1)
    device = "cuda" if stipple.cuda_available() and torch.cuda.is_available() else "cpu"
    community = torch.randint(COMMUNITIES, (NODES,), device=device)
    features = torch.eye(FEATURES, device=device)[community]
    features += torch.randn_like(features)
    graph = planted_graph(community)
    network = torch.nn.Sequential(
        Attention(graph, FEATURES, HIDDEN), torch.nn.ReLU(), Attention(graph, HIDDEN, COMMUNITIES)
    ).to(device)

    optimizer = torch.optim.Adam(network.parameters(), lr=0.02)
    labelled = NODES // 10
    for step in range(1, 41):
        optimizer.zero_grad()
        scores = network(features)
        loss = torch.nn.functional.cross_entropy(scores[:labelled], community[:labelled])
        loss.backward()
        optimizer.step()
        if step % 10 == 0:
            accuracy = (scores.argmax(1) == community)[labelled:].float().mean()
            print(f"step {step}: loss {loss.item():.3f}, accuracy {accuracy.item():.3f}")


if __name__ == "__main__":
    main()
