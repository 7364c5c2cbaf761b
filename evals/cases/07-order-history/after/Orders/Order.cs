namespace Outfitter.Orders;

public sealed class Order
{
    public required string Number { get; init; }
    public DateTimeOffset PromisedBy { get; init; }
    public DateTimeOffset? DeliveredAt { get; init; }
    public bool IsFinalSale { get; init; }
    public bool PlacedByMember { get; init; }
}
