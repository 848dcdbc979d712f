import csv
import sys
from datetime import date, datetime
from decimal import ROUND_HALF_UP, Decimal
from zoneinfo import ZoneInfo


def main() -> None:
    vat, discount, cent, zero = Decimal("0.19"), Decimal("0.98"), Decimal("0.01"), Decimal(0)
    berlin = ZoneInfo("Europe/Berlin")
    totals: dict[tuple[str, int], Decimal] = {}
    with open(sys.argv[1], newline="") as file:
        rows = csv.reader(file)
        next(rows)
        for time, due, customer, quantity, price in rows:
            day = datetime.fromisoformat(time).astimezone(berlin).date()
            net = int(quantity) * Decimal(price)
            if (date.fromisoformat(due) - day).days >= 14:
                net = (net * discount).quantize(cent, ROUND_HALF_UP)
            key = (customer, day.month)
            totals[key] = totals.get(key, zero) + net + (net * vat).quantize(cent, ROUND_HALF_UP)
    print(len(totals), sum(totals.values()), max(totals.values()))


main()
