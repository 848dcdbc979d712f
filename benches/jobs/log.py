import re
import sys


def main() -> None:
    request = re.compile(r'^(\S+) \S+ \S+ \[([^\]]+)\] "(\w+) (\S+) [^"]*" (\d{3}) (\d+)')
    sent: dict[tuple[str, str], int] = {}
    with open(sys.argv[1]) as file:
        for line in file:
            if found := request.match(line):
                key = (found[3], found[5])
                sent[key] = sent.get(key, 0) + int(found[6])
    for (method, status), size in sorted(sent.items()):
        print(method, status, size)


main()
