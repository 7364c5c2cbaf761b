using Outfitter.Orders;

namespace Outfitter.History;

public sealed record OrderRow(string Number, string Status, bool CanReturn);

public sealed class OrderHistoryPresenter(TimeProvider clock)
{
    public OrderRow Present(Order order)
    {
        var now = clock.GetUtcNow();
        var status = order.DeliveredAt is not null ? "Delivered"
            : order.PromisedBy < now ? "Delayed"
            : "On its way";

        var canReturn = !order.IsFinalSale
            && order.DeliveredAt is { } deliveredAt
            && now <= deliveredAt.AddDays(order.PlacedByMember ? 60 : 30);

        return new OrderRow(order.Number, status, canReturn);
    }
}
