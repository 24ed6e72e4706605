"""The real corpora: where they come from, what their bytes should be, and whom to credit."""

from dataclasses import dataclass

from nmtcourse.corpora import TATOEBA_CREDIT


@dataclass(frozen=True)
class Publication:
    """`files` maps each name to its SHA-256. With an `archive`, they all come inside that zip."""

    name: str
    address: str
    files: dict[str, str]
    credit: str
    archive: str | None = None


TATOEBA = Publication(
    name="tatoeba",
    address="https://storage.googleapis.com/download.tensorflow.org/data/",
    archive="spa-eng.zip",
    files={"spa.txt": "6ec60e212f812ee3430f7568ea6f33b6fb080e32193c5952e8da0ee8ba45574c"},
    credit=TATOEBA_CREDIT,
)

MULTI30K = Publication(
    name="multi30k",
    address=(
        "https://raw.githubusercontent.com/multi30k/dataset/"
        "a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/"
    ),
    files={
        "train.de.gz": "726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6",
        "train.en.gz": "d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f",
        "val.de.gz": "f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a",
        "val.en.gz": "14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28",
        "test_2016_flickr.de.gz": (
            "9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8"
        ),
        "test_2016_flickr.en.gz": (
            "611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9"
        ),
    },
    credit=(
        "Multi30k German-English, by Elliott, Frank, Sima'an and Specia (2016),"
        " https://github.com/multi30k/dataset. For non-commercial research and education."
    ),
)

PUBLICATIONS = {publication.name: publication for publication in (TATOEBA, MULTI30K)}
