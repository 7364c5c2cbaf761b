namespace Catalog.Pricing;

public sealed class ListPriceCalculator
{
    private const decimal StandardMarkup = 0.40m;

    public decimal Calculate(decimal cost)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(cost);
        return Math.Round(cost * (1 + StandardMarkup), 2, MidpointRounding.AwayFromZero);
    }
}
