namespace Sales.Data;

public sealed class Metric
{
    public static readonly Metric Revenue = new("revenue");
    public static readonly Metric Deals = new("deals");
    public static readonly Metric Margin = new("margin");

    private Metric(string name) => Name = name;

    public string Name { get; }
}
