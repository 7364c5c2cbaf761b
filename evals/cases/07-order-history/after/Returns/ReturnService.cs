using Outfitter.Orders;

namespace Outfitter.Returns;

public sealed record ReturnRequest(string OrderNumber, DateTimeOffset OpenedAt);

public sealed class ReturnService(TimeProvider clock)
{
    public ReturnRequest? TryOpen(Order order)
    {
        var now = clock.GetUtcNow();
        return ReturnPolicy.Allows(order, now) ? new ReturnRequest(order.Number, now) : null;
    }
}
