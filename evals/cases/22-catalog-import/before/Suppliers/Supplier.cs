namespace Catalog.Suppliers;

public sealed class Supplier
{
    public int Id { get; init; }
    public required string Name { get; init; }

    /// <summary>A fraction of cost, such as 0.25.</summary>
    public decimal? NegotiatedMarkup { get; init; }
}
