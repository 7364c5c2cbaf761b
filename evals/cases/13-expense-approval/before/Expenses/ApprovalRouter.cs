namespace Spend.Expenses;

public enum ApprovalRoute
{
    Automatic,
    Manager,
}

public sealed class ApprovalRouter
{
    private const decimal LimitInEuros = 250m;

    public ApprovalRoute Route(Expense expense)
    {
        if (expense.Currency != "EUR" || expense.Amount > LimitInEuros)
        {
            return ApprovalRoute.Manager;
        }

        return ApprovalRoute.Automatic;
    }
}
