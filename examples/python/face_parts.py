"""Draws what PCA, k-means and NMF each build faces from. Needs Pillow.

All three write X as W H, and only the constraints differ: k-means finds whole faces, PCA patterns
that add and cancel, and NMF patches that only add (Lee and Seung, 1999). The data are the ORL
faces (Olivetti Research Laboratory; Samaria and Harter, 1994): a .npz with X (400 x 112 x 92).
"""

import argparse

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

import eckart

GRID = 6
MARGIN = 24


def generate() -> NDArray[np.float64]:
    """Pictures that are sums of a few bright spots."""
    rng = np.random.default_rng(0)
    y, x = np.mgrid[:42, :36]
    places = rng.uniform((0, 0), y.shape, size=(GRID**2, 2))
    spots = np.array([np.exp(-((y - i) ** 2 + (x - j) ** 2) / 20) for i, j in places])
    return np.tensordot(rng.gamma(0.5, size=(400, len(spots))), spots, axes=1)


def mosaic(components: NDArray[np.float64], height: int, width: int) -> Image.Image:
    low = components.min(axis=1, keepdims=True)
    grey = 255 * (components - low) / np.maximum(np.ptp(components, axis=1, keepdims=True), 1e-12)
    tiles = grey.reshape(GRID, GRID, height, width).swapaxes(1, 2)
    return Image.fromarray(tiles.reshape(GRID * height, GRID * width).astype(np.uint8))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="orl_faces.npz (default: generated data)")
    parser.add_argument("-o", "--output", default="face_parts.png")
    arguments = parser.parse_args()
    faces = np.load(arguments.data)["X"] if arguments.data else generate()
    _, height, width = faces.shape
    X = faces.reshape(len(faces), -1).astype(np.float32)

    pca = eckart.PCA(GRID**2).fit(X)
    kmeans = eckart.KMeans(GRID**2, random_state=0).fit(X)
    nmf = eckart.NMF(GRID**2, random_state=0).fit(X)
    factors = {
        "PCA": (pca.components_, pca.inverse_transform(pca.transform(X))),
        "k-means": (kmeans.cluster_centers_, kmeans.cluster_centers_[kmeans.labels_]),
        "NMF": (nmf.components_, nmf.inverse_transform(nmf.transform(X))),
    }

    step = GRID * width + MARGIN
    picture = Image.new("L", (len(factors) * step + MARGIN, GRID * height + 2 * MARGIN), "white")
    for panel, (name, (components, approximation)) in enumerate(factors.items()):
        error = np.linalg.norm(X - approximation) / np.linalg.norm(X)
        print(f"{name} relative error: {error:.1%}")
        print(f"{name} entries that are zero: {np.mean(components == 0):.1%}")
        left = MARGIN + panel * step
        picture.paste(mosaic(components, height, width), (left, MARGIN))
        ImageDraw.Draw(picture).text((left, 4), name, fill="black", font_size=16)
    picture.save(arguments.output)
    print(f"Wrote {arguments.output}")


if __name__ == "__main__":
    main()
