namespace Outfitter.Orders;

public static class ReturnPolicy
{
    private static readonly TimeSpan StandardWindow = TimeSpan.FromDays(30);
    private static readonly TimeSpan MemberWindow = TimeSpan.FromDays(60);

    public static bool Allows(Order order, DateTimeOffset now)
    {
        if (order.IsFinalSale || order.DeliveredAt is not { } deliveredAt)
        {
            return false;
        }

        return now - deliveredAt <= (order.PlacedByMember ? MemberWindow : StandardWindow);
    }
}
