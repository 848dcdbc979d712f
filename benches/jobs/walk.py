import json
import sys


def weight(value: object) -> int:
    if type(value) is int:
        return value
    if type(value) is str:
        return len(value)
    if type(value) is list:
        return sum(map(weight, value))
    if type(value) is dict:
        return sum(map(weight, value.values()))
    return 0


with open(sys.argv[1]) as file:
    print(sum(weight(json.loads(line)) for line in file))
