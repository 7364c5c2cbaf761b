using Catalog.Diagnostics;

namespace Catalog.Pricing;

public sealed class ListPriceCalculator
{
    private const decimal StandardMarkup = 0.40m;

    public decimal Calculate(decimal cost)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(cost);
        var markup = Ambient.Supplier?.NegotiatedMarkup ?? StandardMarkup;
        return Math.Round(cost * (1 + markup), 2, MidpointRounding.AwayFromZero);
    }
}
