"""One pixel's network from stock `torch.nn` parts: the tests' oracle and the benchmark's baseline."""

import math

import torch
from torch import nn

from phreatic.reconstruct.networks.lstm import Lstm


class PlainDsff(nn.Module):
    def __init__(self, predictors, dim, kernel):
        super().__init__()
        self.kernel = kernel
        self.static = nn.Conv2d(predictors, dim, kernel).to(memory_format=torch.channels_last)
        self.mix = nn.Conv2d(dim + predictors, dim // 2, 1)
        self.score = nn.Conv2d(dim // 2, kernel**2, 1)

    def forward(self, windows, embed):
        patches = windows.reshape(-1, self.kernel, self.kernel, windows.shape[-1] // self.kernel**2)
        image, middle = patches.permute(0, 3, 1, 2), self.kernel // 2
        static = self.static(image).relu()
        query = image[:, :, middle : middle + 1, middle : middle + 1]
        attention = self.score(self.mix(torch.cat([static, query], dim=1)).relu()).flatten(1).softmax(1)
        dynamic = (attention[:, None] @ embed(patches.flatten(1, 2)))[:, 0]
        return (static.flatten(1) + dynamic).unflatten(0, windows.shape[:2])


class PlainTransformer(nn.Module):
    def __init__(self, network, dropout):
        super().__init__()
        dim = network.dim
        self.embed = nn.Linear(network.predictors, dim)
        self.dsff = PlainDsff(network.predictors, dim, network.kernel) if network.kernel > 1 else None
        positions = [
            [(math.cos if i % 2 else math.sin)(month / 10_000 ** ((i - i % 2) / dim)) for i in range(dim)]
            for month in range(12)
        ]
        self.register_buffer("positions", torch.tensor(positions))
        layer = nn.TransformerEncoderLayer(dim, network.heads, 2 * dim, dropout, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, network.layers, enable_nested_tensor=False)
        self.kfea = None
        if network.ratio:
            squeezed = max(1, dim // network.ratio)
            self.kfea = nn.Sequential(
                nn.Linear(dim, squeezed), nn.ReLU(), nn.Linear(squeezed, dim), nn.Sigmoid()
            )
        self.readout = nn.Linear(dim, 1)

    def forward(self, windows):
        embedded = self.dsff(windows, self.embed) if self.dsff else self.embed(windows)
        encoded = self.encoder(embedded + self.positions)
        if self.kfea:
            encoded = encoded * self.kfea(encoded.mean(1))[:, None]
        return self.readout(encoded[:, -1])[:, 0]

    def counterparts(self, of):
        """Views of `of` each parameter (its value or gradient), named and shaped as the engine's."""
        parts = {"embed": self.embed, "readout": self.readout}
        found = {}
        if self.dsff:
            parts |= {f"dsff.{name}": part for name, part in self.dsff.named_children()}
        if self.kfea:
            parts |= {"kfea.squeeze": self.kfea[0], "kfea.excite": self.kfea[2]}
        for index, layer in enumerate(self.encoder.layers):
            attention = layer.self_attn
            inner = {"merge": attention.out_proj, "widen": layer.linear1, "narrow": layer.linear2}
            inner |= {"norm1": layer.norm1, "norm2": layer.norm2}
            parts |= {f"{index}.{name}": part for name, part in inner.items()}
            for third, name in enumerate(["query", "key", "value"]):
                found[f"{index}.{name}.weight"] = of(attention.in_proj_weight).chunk(3)[third].T
                found[f"{index}.{name}.bias"] = of(attention.in_proj_bias).chunk(3)[third][None]
            del found[f"{index}.key.bias"]
        for name, part in parts.items():
            weight = of(part.weight)
            weight = weight.permute(0, 2, 3, 1).flatten(1) if weight.dim() == 4 else weight
            found[f"{name}.weight"] = weight.T if weight.dim() == 2 else weight[None]
            found[f"{name}.bias"] = of(part.bias)[None]
        return found


class PlainLstm(nn.Module):
    def __init__(self, network, dropout):
        super().__init__()
        self.lstm = nn.LSTM(
            network.predictors, network.dim, network.layers, batch_first=True, dropout=dropout
        )
        self.readout = nn.Linear(network.dim, 1)
        for layer in range(network.layers):  # one bias per gate is all that the model can use
            getattr(self.lstm, f"bias_hh_l{layer}").requires_grad_(False).zero_()

    def forward(self, windows):
        return self.readout(self.lstm(windows)[0][:, -1])[:, 0]

    def counterparts(self, of):
        found = {"readout.weight": of(self.readout.weight).T, "readout.bias": of(self.readout.bias)[None]}
        for layer, (weight, recurrent, bias, _) in enumerate(self.lstm.all_weights):
            found |= {f"{layer}.weight": of(weight).T, f"{layer}.recurrent": of(recurrent).T}
            found[f"{layer}.bias"] = of(bias)[None]
        return found


def plain_network(network, dropout=0.0):
    return (PlainLstm if isinstance(network, Lstm) else PlainTransformer)(network, dropout)


def train_plainly(model, schedule, fitting, stopping):
    """The usual loop. Leaves the best weights in `model`; returns their loss and epoch."""
    optimizer = torch.optim.Adam(model.parameters(), lr=schedule.learning_rate)
    best_loss, best_epoch, best_state = math.inf, 0, None
    for epoch in range(1, schedule.epochs + 1):
        model.train()
        optimizer.zero_grad()
        nn.functional.mse_loss(model(fitting[0]), fitting[1]).backward()
        optimizer.step()
        model.eval()
        with torch.no_grad():
            loss = nn.functional.mse_loss(model(stopping[0]), stopping[1]).item()
        if loss < best_loss:
            best_loss, best_epoch = loss, epoch
            best_state = {name: value.clone() for name, value in model.state_dict().items()}
        elif epoch - best_epoch >= schedule.patience:
            break
    model.load_state_dict(best_state)
    return best_loss, best_epoch
