#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PRICES = 200, TRADERS = 500 };
typedef enum { BUY, SELL } Side;
typedef struct { long id, trader, quantity; } Order;
typedef struct { Order *orders; long head, end, capacity, volume; } Level;
typedef struct { long cash, shares, trades; } Account;

static Level levels[PRICES];
static Account accounts[TRADERS];
static long best_bid = 80, best_ask = 120, state = 7;

static long below(long limit) { return (state = state * 48271 % 2147483647) % limit; }

static void settle(long buyer, long seller, long price, long quantity) {
    accounts[buyer].cash -= price * quantity;
    accounts[buyer].shares += quantity;
    accounts[buyer].trades++;
    accounts[seller].cash += price * quantity;
    accounts[seller].shares -= quantity;
    accounts[seller].trades++;
}

static void fill(Side side, long price, Order *order) {
    Level *level = &levels[price];
    while (order->quantity > 0 && level->head < level->end) {
        Order *resting = &level->orders[level->head];
        long quantity = order->quantity < resting->quantity ? order->quantity : resting->quantity;
        order->quantity -= quantity;
        level->volume -= quantity;
        if ((resting->quantity -= quantity) == 0) level->head++;
        if (side == BUY) settle(order->trader, resting->trader, price, quantity);
        else settle(resting->trader, order->trader, price, quantity);
    }
}

static void place(Side side, long price, Order order) {
    while (side == BUY && order.quantity > 0 && best_ask <= price) {
        fill(side, best_ask, &order);
        if (order.quantity > 0) best_ask++;
    }
    while (side == SELL && order.quantity > 0 && best_bid >= price) {
        fill(side, best_bid, &order);
        if (order.quantity > 0) best_bid--;
    }
    if (order.quantity == 0) return;
    Level *level = &levels[price];
    if (level->end == level->capacity) {
        level->capacity = 2 * level->capacity + 4;
        level->orders = realloc(level->orders, level->capacity * sizeof(Order));
    }
    level->orders[level->end++] = order;
    level->volume += order.quantity;
    if (side == BUY && price > best_bid) best_bid = price;
    if (side == SELL && price < best_ask) best_ask = price;
}

static void cancel(Level *level, long desk) {
    long kept = 0;
    for (long i = level->head; i < level->end; i++)
        if (level->orders[i].trader % 8 != desk) level->orders[kept++] = level->orders[i];
    level->head = level->volume = 0;
    level->end = kept;
    for (long i = 0; i < kept; i++) level->volume += level->orders[i].quantity;
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    for (long id = 0, requests = atol(argv[1]); id < requests; id++) {
        long trader = below(TRADERS), price = 90 + below(20);
        if (below(4) == 0) {
            cancel(&levels[price + (price < 100 ? -2 : 2)], trader % 8);
            continue;
        }
        Order order = {id, trader, 1 + below(100)};
        if (below(2) == 0) place(BUY, price - 2, order);
        else place(SELL, price + 2, order);
    }
    long resting = 0, trades = 0, richest = accounts[0].cash + 100 * accounts[0].shares;
    for (int i = 0; i < PRICES; i++) resting += levels[i].volume;
    for (int i = 0; i < TRADERS; i++) {
        trades += accounts[i].trades;
        if (accounts[i].cash + 100 * accounts[i].shares > richest) richest = accounts[i].cash + 100 * accounts[i].shares;
    }
    printf("%ld trades, %ld shares resting, best result %ld\n", trades / 2, resting, richest);
    return 0;
}
