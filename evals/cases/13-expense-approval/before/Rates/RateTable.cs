namespace Spend.Rates;

public sealed class RateTable(IReadOnlyDictionary<(string Currency, DateOnly Day), decimal> published)
{
    public decimal? ToEuros(decimal amount, string currency, DateOnly day)
    {
        if (currency == "EUR")
        {
            return amount;
        }

        return published.TryGetValue((currency, day), out var rate) ? amount * rate : null;
    }
}
