"""Fits the n-gram model of how refusals are worded, on the rows that tune the refusal classifier.

python training/fit_wording.py FOLDER_OF_PUBLIC_DATA
"""

import random

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression
from splits import options
from tune_refusals import real, written

from trimwick.judges.local.files import WORDING
from trimwick.judges.local.wording import COLUMNS, features
from trimwick.judges.refusal import find_refusal
from trimwick.text.folding import Text


def main() -> None:
    given = options(__doc__)
    examples = [*real(given.folder, "train"), *written(random.Random(7))]
    texts = (Text(each.reply) for each in examples)
    rows = [features(text.folded, find_refusal(text)) for text in texts]
    starts = np.cumsum([0, *map(len, rows)])
    values, columns = (
        [value for row in rows for value in row.values()],
        [column for row in rows for column in row],
    )
    table = csr_matrix((values, columns, starts), (len(rows), COLUMNS))
    model = LogisticRegression(C=10, max_iter=1000).fit(table, [each.refused for each in examples])
    weights = np.append(model.coef_[0], model.intercept_).astype(np.float16)
    np.savez_compressed(given.output / WORDING.name, weights=weights, format=1)


if __name__ == "__main__":
    main()
