(** The claim ending: the model in which a discount has become a chance to end. The other claims are checked on it. *)

From ExactSSP Require Import Rules Tables Branches.

Definition ending_action (d : Q) (goal : nat) (a : action) : action :=
  (if Qeq_bool d 0 then [] else map (fun o => to (next o) (d * probability o) (cost o)) a) ++ [to goal (1 - d) (mean a cost)].

(** Out of range if there is no goal, which the rule no-goal rejects. *)
Definition first_goal (m : model) : nat := hd (size m) (filter (is_goal m) (seq 0 (size m))).

Definition ending_at (m : model) (d : Q) (goal : nat) : model :=
  {| size := size m; listed := tabulate (size m) (fun i => map (ending_action d goal) (listed m i)) |}.

Definition ending m d := ending_at m d (first_goal m).

(** The model for the other claims, under a name that is extracted. *)
Definition check_others_on := ending.

Theorem others_on_sound m d : check_others_on m d = ending m d.
Proof. easy. Qed.

Definition check_ending m d :=
  [rule "model-law" (model_law m); rule "discount" (Qle_bool 0 d && is_less d 1);
   rule "no-goal" ((first_goal m <? size m)%nat && is_goal m (first_goal m))].

Lemma ending_actions m d goal i : actions (ending_at m d goal) i = map (ending_action d goal) (actions m i).
Proof. unfold actions. cbn [ending_at size listed]. rewrite tabulate_eq. now destruct (_ <? _)%nat. Qed.

Lemma ending_expectation d goal a (f : nat -> Q) s :
  expect (ending_action d goal a) (fun o => s * cost o + f (next o))
  == s * expect a cost + d * expect a (fun o => f (next o)) + (1 - d) * f goal.
Proof.
  unfold ending_action. rewrite expect_joined. simpl. rewrite (mean_is_expect a cost cost) by easy.
  destruct (Qeq_bool d 0) eqn:E; [apply Qeq_bool_iff in E as ->; simpl; ring|]. induction a as [|o a IH]; simpl; lra.
Qed.

(** Each policy's total cost in the new model is its discounted cost in the old one. *)
Lemma ending_is_discounting m d goal mu k : is_goal m goal = true ->
  forall past i, J (ending_at m d goal) mu i k == total m d (always mu) past i k.
Proof.
  intros G. assert (Hgoal : forall k, J (ending_at m d goal) mu goal k = 0).
  { intros []; [easy|]. cbn [J]. unfold taken, is_goal in *. rewrite ending_actions. now destruct (actions m goal), (mu goal). }
  induction k as [|k IH]; intros past i; [easy|]. cbn [J total]. unfold stage, taken. cbn [always weigh fold_right fst snd].
  rewrite ending_actions. destruct (le_lt_dec (length (actions m i)) (mu i)); [now rewrite !nth_overflow by now rewrite ?map_length|].
  rewrite (nth_indep _ _ (ending_action d goal [])), map_nth by now rewrite map_length.
  rewrite (expect_same _ _ (fun o => 1 * cost o + J (ending_at m d goal) mu (next o) k)) by (intros; ring).
  rewrite (ending_expectation d goal _ (fun j => J (ending_at m d goal) mu j k)), Hgoal, expect_plus.
  rewrite (expect_same _ _ _ (fun o _ => IH ((i, mu i, o) :: past) (next o))). ring.
Qed.

Theorem ending_sound m d : accepted (check_ending m d) ->
  is_ending m d (ending m d) /\ forall mu i k, J (ending m d) mu i k == total m d (always mu) [] i k.
Proof.
  unfold check_ending, ending. generalize (first_goal m). intros goal. each_rule.
  intros (Hm%model_law_sound & [Hlow%Qle_bool_iff Hhigh%is_less_iff] & [Hgoal%Nat.ltb_lt G] & _).
  split; [|intros; now apply ending_is_discounting].
  assert (Hahead : forall a f, expect (ending_action d goal a) (fun o => f (next o))
                               == d * expect a (fun o => f (next o)) + (1 - d) * f goal).
  { intros a f. rewrite (expect_same _ _ (fun o => 0 * cost o + f (next o))), ending_expectation by (intros; ring). ring. }
  split; [easy|]. split; [easy|]. split; [|split; [easy|]].
  - intros i b. rewrite ending_actions. intros (a & <- & [[Hpositive Hsum] Hrange]%Hm)%in_map_iff.
    assert (Heach : forall o, In o (ending_action d goal a) -> 0 < probability o /\ (next o < size m)%nat).
    { intros o [Ho | [<- | []]]%in_app_or; [|simpl; split; [lra | easy]]. destruct (Qeq_bool d 0) eqn:E; [easy|].
      apply Qeq_bool_neq in E. apply in_map_iff in Ho as (x & <- & Hx). simpl. split; [apply Qmult_lt_0_compat; [lra|]|]; auto. }
    split; [split; [apply Heach|] | apply Heach]. rewrite (Hahead a (fun _ => 1)), Hsum. ring.
  - intros i. unfold action_at. rewrite ending_actions, map_length. split; [easy|]. intros u Hu.
    rewrite (nth_indep (map _ _) _ (ending_action d goal [])), map_nth by now rewrite map_length. split.
    + rewrite (expect_same _ _ (fun o => 1 * cost o + 0)), (ending_expectation d goal _ (fun _ => 0)), expect_fixed by (intros; ring). ring.
    + intros j. unfold chance. rewrite (Hahead _ (fun i => if spot m i =? j then 1 else 0)).
      replace (spot m goal) with (size m) by (unfold spot; now rewrite G). destruct (size m =? j); ring.
Qed.
