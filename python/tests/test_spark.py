"""The example for Spark, on a local master with worker processes. It needs Java."""

import os
import sys
from pathlib import Path

import pyarrow
import pytest

import ribo


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[1] / "examples")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.chdir(tmp_path_factory.mktemp("spark"))
        import on_spark

        with on_spark.local_session() as spark:
            yield on_spark, spark


def test_only_the_pickle_travels_and_each_worker_loads_it_once(example):
    on_spark, spark = example
    price = on_spark.rule()
    frame = spark.createDataFrame(on_spark.orders(8000)).repartition(8)
    rows = on_spark.priced(frame, price).toArrow().sort_by("id")
    assert rows.to_pydict() == {"id": list(range(8000)), "gross": [125.0, 100.0] * 4000}

    def report(batches):
        count = sum(len(pyarrow.table(price.map(batch))) for batch in batches)
        loads = sys.modules["ribo._engine"]._load_bundle.cache_info().misses
        yield pyarrow.record_batch({"worker": [os.getpid()], "loads": [loads], "count": [count]})

    tasks = frame.mapInArrow(report, "worker long, loads long, count long").toArrow().to_pydict()
    assert (tasks["loads"], sum(tasks["count"])) == ([1] * 8, 8000)
    assert len(set(tasks["worker"])) < 8 and os.getpid() not in tasks["worker"]


def test_handlers_and_limits_travel_too(example):
    on_spark, spark = example
    engine = ribo.Engine(steps=1000)
    engine.register("shop", "rate", lambda id: float(id))
    price = engine.compile("""
        extern "shop" fn rate(id: Int) -> Float;
        pub struct Priced { id: Int, gross: Float }
        pub fn price(id: Int) -> Priced { while id == 5 {} Priced(id:, gross: rate(id)) }
    """).function("price")
    assert on_spark.priced(spark.range(3), price).toArrow()["gross"].to_pylist() == [0.0, 1.0, 2.0]
    with pytest.raises(Exception, match="budget of 1000 steps"):
        on_spark.priced(spark.range(6), price).collect()
