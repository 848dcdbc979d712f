"""Prices orders on Spark. The pickled function is all that travels, and each worker compiles it once.

python python/examples/on_spark.py
"""

from collections.abc import Iterable, Iterator

import pyarrow
from orders import orders, rule
from pyspark.sql import DataFrame, SparkSession

import ribo


def priced(frame: DataFrame, price: ribo.Function) -> DataFrame:
    def each_partition(batches: Iterable[pyarrow.RecordBatch]) -> Iterator[pyarrow.RecordBatch]:
        for batch in batches:
            # Spark already runs a worker on each core.
            yield from pyarrow.table(price.map(batch, threads=1)).to_batches()

    return frame.mapInArrow(each_partition, "id long, gross double")


def local_session() -> SparkSession:
    builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    return (
        builder.config("spark.driver.host", "127.0.0.1").config("spark.driver.bindAddress", "127.0.0.1").getOrCreate()
    )


if __name__ == "__main__":
    with local_session() as spark:
        frame = spark.createDataFrame(orders(100_000)).repartition(8)
        print(priced(frame, rule()).groupBy().sum("gross").collect()[0][0])
