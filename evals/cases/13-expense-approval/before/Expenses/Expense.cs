namespace Spend.Expenses;

public sealed class Expense
{
    public Guid Id { get; init; }
    public Guid EmployeeId { get; init; }
    public decimal Amount { get; init; }
    public required string Currency { get; init; }
    public DateOnly SpentOn { get; init; }
}
